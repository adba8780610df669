# Trains a pair network from random weights, on two cores within an hour.
#   siamese-surf fit --config verifier --data.root FOLDER
# To tune the shipped one on your own pictures, add --config verifier-tuning.
trainer:
  default_root_dir: runs/verifier
  max_epochs: 16
  limit_train_batches: 400
model:
  class_path: PairVerifier
  init_args:
    learning_rate: 0.002
data:
  batch_size: 24
  fresh: 4
  held_out_pairs: 300
