"""Measure the quality of reports with a strong model, with no key and no web.

python -m hack.quality run --manual postgresql --manual sqlite --question q.txt --out ours
python -m hack.relay next ours/relay      the answerer's loop, while that runs
python -m hack.quality blind --question q.txt --out scoring-1 --seed 1 ours/report.md theirs.md
python -m hack.quality scores scoring-1   once a scorer has followed scoring-1/brief.md
"""
