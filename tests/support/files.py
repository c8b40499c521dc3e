"""Builders of small PDF, Word, Excel and PowerPoint files."""

import io
import zipfile

import docx
import openpyxl
import pptx


def word(paragraphs):
    """A paragraph that starts with "# " is a heading, "\\f" is a page break, and a list of rows a table."""
    document = docx.Document()
    for paragraph in paragraphs:
        if not isinstance(paragraph, str):
            table = document.add_table(0, len(paragraph[0]))
            for row in paragraph:
                for cell, value in zip(table.add_row().cells, row, strict=True):
                    cell.text = str(value)
        elif paragraph == "\f":
            document.add_page_break()
        elif paragraph.startswith("# "):
            document.add_heading(paragraph[2:])
        else:
            document.add_paragraph(paragraph)
    return saved(document)


def workbook(sheets):
    """From the rows of each sheet, by its name."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def slides(texts):
    """The first line of each text is its slide's title."""
    deck = pptx.Presentation()
    for text in texts:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, _, slide.placeholders[1].text = text.partition("\n")
    return saved(deck)


def pdf(pages):
    """From the text of each page."""
    return drawn_pdf(
        *("".join(at(50, 700 - 14 * n, line) for n, line in enumerate(page.split("\n"))) for page in pages)
    )


def at(x, y, text, size=10, font="F"):
    """The operators that draw a text in a PDF."""
    escaped = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET\n"


def drawn_pdf(*drawings, info="", page="", catalog="", trailer="", padding=0):
    """From the operators of each page. The fonts are F (Helvetica), C (Courier), Z (dingbats) and W."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(drawings)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(drawings)} /MediaBox [0 0 600 800] >>",
        f"<< {info} >>",
    ]
    latin = "/Encoding /WinAnsiEncoding"
    faces = {
        "F": f"Helvetica {latin}",
        "C": f"Courier {latin}",
        "Z": "ZapfDingbats",
        "W": f"Wingdings {latin}",
    }
    fonts = " ".join(f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{it} >>" for key, it in faces.items())
    for drawing in drawings:
        entries = f"/Resources << /Font << {fonts} >> >> /Contents {len(objects) + 2} 0 R {page}"
        objects.append(f"<< /Type /Page /Parent 2 0 R {entries} >>")
        objects.append(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
    file, index = f"%PDF-1.4\n%{'x' * padding}\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R /Info 3 0 R {trailer} >>\nstartxref\n{len(file)}\n%%EOF"
    return f"{file}xref\n0 {size}\n{index}{end}".encode("cp1252")


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def parts_of(file):
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()
