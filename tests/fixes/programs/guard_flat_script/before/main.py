#!/usr/bin/env python
"""Score words."""
import argparse
from multiprocessing import Pool

VOWELS = "aeiou"

parser = argparse.ArgumentParser()
parser.add_argument("--bonus", type=int, default=2)
args = parser.parse_args()

print("""Scores
  (vowels count double)""")
words = ["pear", "quince", \
         "fig"]


# Runs in the workers.
def score(word):
    return len(word) + args.bonus * sum(letter in VOWELS for letter in word)


import json

# Two are plenty.
with Pool(2) as pool:  # closes itself
    scores = pool.map(
        score,

        words,
    )

WIDTH = 2
first = scores[0]; last = scores[-1]
print(json.dumps(scores, indent=WIDTH), first, last)
