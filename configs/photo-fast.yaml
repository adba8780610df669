# Remakes the shipped model `photo-fast`; checkpoints/README.md names its data.
#   siamese-surf fit --config photo-fast --data.root FOLDER
trainer:
  default_root_dir: runs/photo-fast
  max_epochs: 20
model:
  backbone: mobilenetv3_large_100.ra_in1k
  revision: 96f46a1c52932f27492dff66c72378eb99b443a7
  side: 192
  dimensions: 512
  closed_form: true
  trainable: norms
  margin: 1.2
  anchor_weight: 5
  scales: [0.7]
  learning_rate: 0.001
  backbone_learning_rate: 0.0003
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
