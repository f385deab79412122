# The model and the schedule of Kushajveer Singh's blog post "What Can Neural Networks Reason
# About?" (2020). It is meant for a GPU: a CPU core would take a day or two.
tasks: maxdiff
architectures:
  - {name: gnn-sum, layers: 4, width: 256, depth: 3, readout: mean, head: 0, skip: false, norm: false}
recipe:
  epochs: 150
  lr: 1e-3
  schedule: halving
  warmup: 0
  clip: 0
  beta2: 0.999
  validations: 150
