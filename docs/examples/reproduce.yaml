# Every pairing with a published figure, each task's aligned architecture, and its nearest rivals.
# Each task's reference, mlp, is added by itself. Values that are left out are the task's tuned ones.
# The networks written as mappings are given in full, so that no tuning can change them.
preset: full
seeds: 3
pairings:
  maxdiff:
    - gnn-max
    - &gnn {name: gnn-sum, layers: 3, width: 32, depth: 2, readout: sum, head: 2, norm: true, lr: 0.015}
    - deepsets
  furthest-pair:
    - {<<: *gnn, name: gnn-max, layers: 1, readout: max}
    - {<<: *gnn, layers: 1, depth: 3}
    - {<<: *gnn, layers: 3, depth: 3}
    - deepsets
  monster-trainer:
    - {name: bellman-ford, width: 32, depth: 1, gated: true, mix: true, lr: 0.015}
    - &series {<<: *gnn, layers: 1, depth: 3, lr: 0.004}
    - {<<: *series, layers: 2}
    - {<<: *series, layers: 3}
    - {<<: *series, layers: 4}
    - {<<: *series, layers: 7}
    - deepsets
  subset-sum:
    - nes
    - gnn-max
    - deepsets
  count:
    - deepsets:pooling=sum
    - deepsets:pooling=max
  shortest-path:
    - bellman-ford
    - bellman-ford:aggregation=sum
  max-degree:
    - gnn-sum:readout=max
    - gnn-sum:readout=sum
