# Remakes the shipped model `mnist`. It goes on top of `mnist`, and wants a GPU:
#   siamese-surf fit --config mnist --config mnist-long
trainer:
  default_root_dir: runs/mnist-long
  max_epochs: 80
  check_val_every_n_epoch: 10
model:
  backbone: digits-wide
data:
  init_args:
    validation_images: 4000
    batch_size: 1000
    augmentation:
      unchanged_share: 0.1
      turned_share: 0.85
      shear: 10
