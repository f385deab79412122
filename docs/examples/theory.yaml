# Each core task's aligned architecture, and its best rival in the default matrix.
# On maxdiff and count most architectures tie in score, so those tasks have two more rivals.
pairings:
  maxdiff: [gnn-max, sorted-mlp, gnn-min, deepsets]
  furthest-pair: [gnn-max, gnn-min]
  monster-trainer: [bellman-ford, gnn-min]
  subset-sum: [nes, gnn-max]
  count: [deepsets, gnn-max, gnn-sum, gin]
  shortest-path: [bellman-ford, gnn-min]
  max-degree: [gnn-sum, gin]
reference: none
seeds: 3
