trainer:
  default_root_dir: runs/photo
  max_epochs: 30
model:
  backbone: convnext_tiny.fb_in22k
  revision: 342f2588bb2ea79d793d0712c9be16ec6ae0149a
  side: 160
  dimensions: 512
  trainable: norms
  anchor_weight: 10
  learning_rate: 0.0003
  backbone_learning_rate: 0.001
data:
  class_path: FolderData
  init_args:
    val_share: 0.1
    test_share: 0
    queries: turned
    batch_size: 64
    per_class: 2
    augmentation:
      turned_share: 0.65
      scale: [0.62, 1.2]
      shift: 0.05
