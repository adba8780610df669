# Remakes the shipped model `photo`; checkpoints/README.md names its data.
#   siamese-surf fit --config photo --data.root FOLDER
trainer:
  default_root_dir: runs/photo
  max_epochs: 20
model:
  backbone: convnext_tiny.fb_in22k
  revision: 342f2588bb2ea79d793d0712c9be16ec6ae0149a
  side: 160
  dimensions: 512
  closed_form: true
  trainable: norms
  margin: 1.2
  anchor_weight: 5
  scales: [0.7]
  learning_rate: 0.001
  backbone_learning_rate: 0.0002
data:
  class_path: FolderData
  init_args:
    val_share: 0.08
    test_share: 0
    queries: turned
    batch_size: 96
    per_class: 2
    augmentation:
      unchanged_share: 0.25
      turned_share: 0.75
      scale: [0.62, 1.2]
      shift: 0.05
