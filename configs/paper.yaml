# The source paper's training: plain SGD on random pairs, half of one class and half of two.
# It gives no rate, margin or batch size, so these are our choices.
#   siamese-surf fit --config paper
trainer:
  default_root_dir: runs/paper
  max_epochs: 6
model:
  backbone: digits
  side: 64
  dimensions: 64
  normalise_moments: true
  scales: [0.7]
  scale_weight: 0.2
  pairs: random
  negative_weight: 1
  optimiser: sgd
  learning_rate: 0.1
  weight_decay: 0.0001
data:
  class_path: MnistData
  init_args:
    batch_size: 128
    per_class: 2
