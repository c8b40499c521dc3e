"""The text of a PDF. PDFium gives characters and their positions; lines and tables are found here.

PDFium's own text joins an exponent to its number, and has no tables. `reader.py` has the whole flow.
"""
