"""An OpenAI-compatible server on loopback that writes each request to a folder and returns the answer put
beside it, so that any strong model can drive a run with no key.

    python -m hack.relay serve FOLDER          prints the base URL
    python -m hack.relay next FOLDER           waits for requests, and prints the files to read
    python -m hack.relay answer FOLDER 0001    takes the answer from standard input

`folder.py` lists the files, and `answers.py` gives an answer's form.
"""
