# Many polynomial fits to a noisy sine, and their bias and variance at each x.
studies:
  polynomials:
    target: sine
    inputs: {kind: uniform, low: 0, high: 1}
    noise_sd: 0.3
    design: fixed
    at: {grid: 200}
    n_train: 25
    dimensions: 1
    estimators:
      polynomial: {degree: [0, 1, 3, 9]}
