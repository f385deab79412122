# Each part of triples, switched off on tasks for which it does much of the work.
pairings:
  clrs-sorting: ["triples:values=true"]
  clrs-quickselect: ["triples:counts=0"]
  clrs-max-subarray: ["triples:peaks=false"]
  clrs-activities: ["triples:settle=false"]
  clrs-scheduling: ["triples:indices=false"]
  clrs-string-match: ["triples:diagonals=false"]
  clrs-segments: ["triples:turns=false"]
  clrs-convex-hull: ["triples:turns=false"]
  clrs-bridges: ["triples:products=0"]
  clrs-prim: ["triples:paths=false"]
  clrs-bellman-ford: ["triples:paths=false"]
reference: triples
shifts: true
