# Each core task's aligned architecture, and its best rival in the default matrix.
pairings:
  maxdiff: [gnn-max, sorted-mlp]
  furthest-pair: [gnn-max, gnn-min]
  monster-trainer: [bellman-ford, gnn-min]
  subset-sum: [nes, gnn-max]
  count: [deepsets, gnn-max]
  shortest-path: [bellman-ford, gnn-min]
  max-degree: [gnn-sum, gin]
reference: none
seeds: 3
