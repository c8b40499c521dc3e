"""Tell a news story from a thread, and both from any other page. Each keeps different parts."""

import re
from collections import defaultdict
from itertools import islice
from typing import Literal
from urllib.parse import urlsplit

from research_runner.tools.extract.html.dates import has_byline
from research_runner.tools.extract.html.elements import Element
from research_runner.tools.extract.html.metadata import Metadata
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.parts import Parts

Genre = Literal["story", "thread", "reference"]

_THREAD_TYPES = {"DiscussionForumPosting", "QAPage", "Question", "SocialMediaPosting"}
_STORY_TYPE = re.compile(r"(?:\w*News)?Article|BlogPosting")
_FORUM_SOFTWARE = re.compile(r"discourse|phpbb|vbulletin|xenforo|mybb|flarum|nodebb|mhonarc|hyperkitty", re.I)
_MANUAL_SOFTWARE = re.compile(
    r"sphinx|docutils|mkdocs|docusaurus|gitbook|vitepress|starlight|wiki|antora", re.I
)
_MANUAL_ADDRESS = re.compile(
    r"[/.](?:docs?|documentation|manuals?|reference|api|wiki|help|support|learn)[/.]"
)
_THREAD_ADDRESS = re.compile(
    r"[/.](?:forums?|threads?|discuss(?:ions?)?|community|lists|pipermail|mail-archive)[/.]"
    r"|/(?:questions?|issues|pull|merge_requests|bugs?|tickets?)/\d|/t/[^/]+/\d|/r/\w+/comments/"
    r"|viewtopic|showthread|show_bug|bugreport|/item\?id="
)
_THREAD_TITLE = re.compile(
    r"^(?:re|aw):|\b(?:issue|pull request|bug|discussion) #?\d|\bforums?$", re.IGNORECASE
)
_THREAD_NAMES = re.compile(r"\b(?:thread|topic|forum|question|issue|discussion|timeline|op)\b")
_STORY_NAMES = re.compile(r"\b(?:article|story|h?entry|blog|news)\b")
_POST_NAMES = re.compile(r"\b(?:post|message|msg|answer|question)\b")
_AUTHOR_NAMES = re.compile(r"\b(?:author|user(?:name|info)?|poster|creator|postprofile|member|sender|from)\b")
_SHORTEST_UNDECLARED_STORY = 800
_LONGEST_QUESTION = 1000
_NEAR = 12  # elements around a block that are asked what it is


def genre_of(page: Page, url: str, parts: Parts) -> Genre:
    metadata, address = page.metadata, urlsplit(url)._replace(scheme="").geturl().lower()
    generator = metadata.meta.get("generator", "")
    is_news = any(kind.endswith(("NewsArticle", "BlogPosting")) for kind in metadata.types)
    if _FORUM_SOFTWARE.search(generator):
        return "thread"
    is_declared = bool(metadata.types & _THREAD_TYPES) and "FAQPage" not in metadata.types
    if not is_news and (
        is_declared or _THREAD_ADDRESS.search(address) or _THREAD_TITLE.search(metadata.title)
    ):
        return "thread"
    if not is_news and (_MANUAL_SOFTWARE.search(generator) or _MANUAL_ADDRESS.search(address)):
        return "reference"
    if not is_news and _is_made_of_posts(page.blocks, parts):
        return "thread"
    # Many sites call every page an article, their manuals included.
    is_technical = not is_news and sum(b.kind == "code" and not parts.of(b) for b in page.blocks) > 1
    is_story = _calls_itself_a_story(metadata)
    if not is_news and _has_replies(page.blocks, parts, is_story=is_story):
        return "thread"
    if is_story:
        return "reference" if is_technical else "story"
    is_long = sum(block.prose for block in page.blocks if not parts.of(block)) > _SHORTEST_UNDECLARED_STORY
    return "story" if is_long and not is_technical and has_byline(page, parts) else "reference"


def _calls_itself_a_story(metadata: Metadata) -> bool:
    is_typed = any(map(_STORY_TYPE.fullmatch, metadata.types))
    return is_typed or metadata.meta.get("og:type") == "article" or "article:published_time" in metadata.meta


def _is_made_of_posts(blocks: list[Block], parts: Parts) -> bool:
    """Whether most of the text is in boxes side by side, each with its own author or time."""
    own = [block for block in blocks if parts.of(block) in ("", "byline", "comment")]
    posts: defaultdict[Element | None, set[Element]] = defaultdict(set)
    for block in own:
        around = list(islice(block.element.lineage(), _NEAR))
        if block.time or any(_AUTHOR_NAMES.search(element.names) for element in around[:3]):
            for element in around[1:]:
                if _POST_NAMES.search(element.names) and element.part != "comment":
                    posts[element.parent].add(element)
    total = sum(block.prose for block in own)
    return any(_share_the_text(siblings, total) for siblings in posts.values())


def _share_the_text(posts: set[Element], total: int) -> bool:
    """Whether these posts hold most of the page's text between them.

    One long post beside short ones is an article with teasers, unless the short ones have few links.
    """
    sizes = [post.size - post.linked for post in posts]
    are_all_text = len(posts) > 1 and all(post.linked < post.size / 3 for post in posts)
    are_alike = len({(post.tag, re.sub(r"\d", "", post.names)) for post in posts}) == 1
    return sum(sizes) > 0.6 * total and (max(sizes) < 0.85 * sum(sizes) or (are_all_text and are_alike))


def _has_replies(blocks: list[Block], parts: Parts, *, is_story: bool) -> bool:
    """Whether the comments answer an opening post, as opposed to trailing an article."""
    replies = sum(block.prose for block in blocks if parts.of(block) == "comment")
    opening = [block for block in blocks if not parts.of(block) and not block.is_links]
    size = sum(block.prose for block in opening)
    if not replies or size < 150:
        return replies > 0
    longest = max(opening, key=lambda block: block.prose)
    around = " ".join(f"{it.tag} {it.names}" for it in islice(longest.element.lineage(), _NEAR))
    asks = any(block.text.endswith(("?", "？")) for block in opening if block.kind != "heading")
    # A short question is there for its answers, although forums too call their pages articles.
    if asks and size < _LONGEST_QUESTION:
        return True
    if is_story:
        return False
    if _THREAD_NAMES.search(around):
        return True
    # What readers leave under an article is hardly ever called a reply.
    boxes = {box.names for block in blocks if (box := parts.box_of(block)) and box.part == "comment"}
    if all("comment" not in names and "disqus" not in names for names in boxes):
        return True
    if _STORY_NAMES.search(around) or any("byline" in block.element.names for block in blocks):
        return False
    asks |= any(block.text.endswith(("?", "？")) for block in opening)
    return (asks and size < 3000) or size < min(replies, 1500)
