# Training and test error against flexibility, after ESL Figure 2.11.
# With a fixed design both are exact.
studies:
  flexibility:
    target: sine
    noise_sd: 0.5
    design: fixed
    at: training
    train_error: true
    n_train: 80
    dimensions: 1
    estimators:
      polynomial: {degree: 0..25}
      knn: {k: 1..40}
