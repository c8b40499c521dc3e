"""What inputs are made of. Random characters would seldom get past a parser's first test."""

SERIAL = "№"
"""In a repeated unit it becomes the copy's number, since a parser may drop exact copies."""


def _pieces(text):
    return [
        piece for line in text.strip().split("\n") for piece in line.strip().replace("⏎", "\n").split("¦")
    ]


PROSE = [
    *(" ", "  ", "\t", "\n", "\n\n", "\r\n", "\x00", "\u00a0", "\u2028", "\u0301", ". ", ", ", ": ", SERIAL),
    *_pieces("""
        a¦A¦Cats purr¦The VW ID. Buzz¦U.S.¦No. 5¦Yahoo!¦猫叫¦。¦「¦」¦แมว¦İ¦ß¦😀¦.¦...¦!¦?¦,¦;¦:¦-¦–
        "¦'¦(¦)¦/¦%
        0¦1¦12¦1,000¦1.5¦²¦½¦٣¦①¦万¦million¦twenty¦1e9¦2016-08-24
    """),
]
MARKERS = [
    *PROSE,
    *_pieces("[¦]¦[1]¦ [2]¦[404]¦[1-3]¦[№]¦[[¦]]¦【¦】¦[^1]¦Source¦(see¦ and¦^¦†¦, p. 4¦¹"),
    "[1",
    " 1",
    "  1",
    "1, 2",
]
MARKDOWN = [
    *MARKERS,
    *("# ", "## ", "- ", "1. ", "> ", "    ", "  \n", "Cats purr [1]. ", "Dogs bark often. ", "- a [1]\n"),
    *_pieces(r"""
        *¦**¦_¦~~¦`¦``¦```¦~~~¦\¦|¦---¦=¦&¦&lt;¦&#10;¦<¦>¦![¦](¦](x)¦[a]: x⏎¦[a]¦**a**¦`a`¦[⚠ unsupported]
        ⏎⏎| a | b |⏎|-|-|⏎¦| a | b [1] |⏎¦|-¦⏎⏎## Sources⏎⏎¦⏎⏎Source: [1]⏎⏎¦```markdown⏎¦Sure!¦Let me know if
        <b>¦</b>¦<sup>¦</sup>¦<sub>¦<br>¦<script>¦</script>¦<!--¦<a href="https://a.example/">¦</a>¦<a¦<?
        https://a.example/¦https://no.example/¦www.¦[a](https://a.example/)¦$¦$$¦\(¦\)¦\[¦\]¦x^2¦\begin{align}
    """),
]
JSON = [
    *PROSE,
    *_pieces(r"""
        {¦}¦[¦]¦{}¦[]¦\¦\"¦\ud800¦null¦true¦NaN¦1e999¦"a"¦{"a":¦"a№":1,¦```json⏎¦```¦⏎- ¦⏎1. a¦Claim 1: yes¦**
        {"questions":[¦"outline":[¦{"sections":[¦{"heading":"a№"¦"words":¦{"verdicts":[¦{"claim":¦"text":
        "supported":¦{"claim":1,"supported":true}¦{"name":"web_search","arguments":¦{"query":"a"}
    """),
]
REPLY = [
    *JSON,
    *("# ", "Cats purr [1]. ", "    "),
    *_pieces("""
        <think>¦</think>¦<answer>¦</answer>¦<|im_end|>¦<|start|>¦assistant¦<|channel|>¦final¦<|message|>¦<s>¦`
        <details type="reasoning">¦</details>¦<tool_call>¦</tool_call>¦<function=¦web_search¦web_search(¦query
        </parameter>¦[TOOL_CALLS]¦<¦>¦=¦~~~¦[1]¦```a⏎¦I am sorry
    """),
]
ERROR = [
    *JSON,
    *_pieces(
        "maximum context length is¦tokens¦limit¦Limit 5, Requested 9¦quota¦Bearer¦sk-¦tool¦exceed¦http://"
    ),
]
REQUEST = [*PROSE, *_pieces("write¦report¦in¦about¦at least¦ words¦ pages¦500¦2k¦ to¦字¦以内¦one¦ 000")]
URL = [*PROSE, *_pieces("http://¦https://a.example/¦//¦../¦@¦#¦&¦=¦?utm_source=a¦a№=1&¦%2e¦[¦::1¦]¦xn--¦\\")]
HTML = [
    *PROSE,
    *_pieces("""
        <¦>¦&amp;¦&#¦<!--¦-->¦<p>¦</p>¦<div>¦</div>¦<ul>¦<ol start="¦">¦<li>¦</li>¦<table>¦<tr>¦<td>¦</table>
        <td colspan="9">¦<pre>¦</pre>¦`¦<h1>¦</h1>¦<a href="/№">¦</a>¦<nav>¦<main>¦<script>¦</script>¦<br>
        <sup>¦<math>¦<title>¦<base href="¦<dl><dt>¦<blockquote>¦<p>Cats purr when they are content №.</p>
    """),
]
PLAN = [*PROSE, *_pieces("Questions:¦Outline:¦Words:¦Guidance:¦⏎- ¦⏎1. ¦#¦：¦Questions:⏎")]
