# Digits at any angle, scale and place.
trainer:
  default_root_dir: runs/mnist
  max_epochs: 8
model:
  backbone: digits
  side: 64
  dimensions: 64
  normalise_moments: true
  pool_turns: true
  scales: [0.7]
  scale_weight: 0.2
  learning_rate: 0.005
  weight_decay: 0.05
data:
  class_path: MnistData
