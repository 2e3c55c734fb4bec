"""One comparison of several geocoders or releases, behind both `compare` and `scorecard`.

`runs` reads the inputs, `release_order` sorts releases, `pairing` lines up their rows, `weighting` says how
many rows each label stands for, and `standings` tests and ranks.
The two public calls only put those standings into tables and words.
"""
