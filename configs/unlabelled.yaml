# Tune `photo` to tell your own images apart however they are altered. It needs no labels:
#   siamese-surf fit --config unlabelled --data.root FOLDER
trainer:
  default_root_dir: runs/unlabelled
  max_epochs: 5
model:
  trainable: head
  closed_form: true
  anchor_weight: 1
  learning_rate: 0.0005
data:
  class_path: FolderData
  init_args:
    labelled: false
    batch_size: 48
    per_class: 2
    augmentation:
      turned_share: 0.7
      scale: [0.62, 1.8]
      colour: 0.4
      covered_share: 0.3
