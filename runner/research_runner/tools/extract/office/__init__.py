"""Word, Excel and PowerPoint files, which are zip archives of XML parts.

The loaders of python-docx, openpyxl and python-pptx hold a whole file in memory, pictures included. So
`package` opens the archive, within the limits, and the readers hand those libraries one piece at a time.
"""
