"""Classical retrieval methods, measured on the same protocols as the Siamese network."""
