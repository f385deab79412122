# The GNN of Xu et al. (2020) at five depths, with the defaults of its released code.
# Each cell is 469,000 steps, so it needs a GPU. It has never been run at this length.
# The paper leaves the aggregation open for this task; to try max, write gnn-max for gnn-sum.
tasks: ["monster-trainer:classes=true,raw=true"]
architectures:
  - &gnn
    name: gnn-sum
    layers: 1
    width: 256
    depth: 3
    rectify: true
    loops: true
    skip: false
    norm: false
    readout: sum
    head: 3
    head_width: 256
  - {<<: *gnn, layers: 2}
  - {<<: *gnn, layers: 3}
  - {<<: *gnn, layers: 4}
  - {<<: *gnn, layers: 7}
reference: none
recipe:
  epochs: 150
  batch_size: 64
  optimiser: adam
  lr: 0.0005
  weight_decay: 0.00001
  beta2: 0.999
  schedule: halving
  warmup: 0
  clip: 0
