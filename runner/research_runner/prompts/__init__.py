"""Every word that the model is told, but for each tool's own description.

Most instructions come in two lengths. The short one is for a small window or budget, where the long one
would crowd out the pages.
"""
