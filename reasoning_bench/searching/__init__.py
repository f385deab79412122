"""Structure search and tuning. (`reasoning_bench.search` is the function.)"""
