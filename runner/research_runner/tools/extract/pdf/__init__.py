"""The text of a PDF. PDFium gives characters and their positions; lines and tables are found here."""
