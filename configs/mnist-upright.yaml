# Digits trained and tested upright. It goes on top of `mnist`:
#   siamese-surf fit --config mnist --config mnist-upright
#   siamese-surf test --config mnist --config mnist-upright
trainer:
  default_root_dir: runs/mnist-upright
  max_epochs: 12
data:
  init_args:
    upright: true
    augmentation:
      unchanged_share: 0.1
      degrees: 12
      scale: [0.9, 1.3]
      shear: 10
