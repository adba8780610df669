# Fine-tune the default model, `photo`, on your own classes:
#   siamese-surf fit --config folder --data.root FOLDER_OR_CSV
trainer:
  default_root_dir: runs/folder
  max_epochs: 20
patience: 6
model:
  trainable: head
  learning_rate: 0.002
data:
  class_path: FolderData
  init_args:
    val_share: 0.15
    test_share: 0.15
    batch_size: 40
    per_class: 4
