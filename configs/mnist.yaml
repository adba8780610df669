# Digits at any angle, scale and place, in under three minutes on two cores:
#   siamese-surf fit --config mnist
#   siamese-surf test --config mnist
trainer:
  default_root_dir: runs/mnist
  max_epochs: 6
model:
  backbone: digits
  side: 64
  dimensions: 64
  normalise_moments: true
  scales: [0.7]
  scale_weight: 0.2
  learning_rate: 0.008
  weight_decay: 0.05
data:
  class_path: MnistData
  init_args:
    batch_size: 160
