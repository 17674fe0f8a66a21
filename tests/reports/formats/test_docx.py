from io import BytesIO
from zipfile import ZipFile

import docx
import openpyxl
import pytest
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_BREAK
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, nsmap
from docx.shared import Cm, Pt

from marketday.errors import UsageError
from marketday.reports.document import Paragraph, Table
from marketday.reports.formats import check_template, render
from tests.support.report_documents import COLUMNS, document_of, full_report, line_chart

REPORT = document_of(Paragraph("Prices rose."))


def opened(document, template=None):
    return docx.Document(BytesIO(render(document, "docx", template)))


def lines(word):
    return [paragraph.text for paragraph in word.paragraphs]


def rewrite(path, member, old, new):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members[member]
    members[member] = members[member].replace(old, new)
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.fixture
def team():
    """An empty document that has only the style Normal, with the id that Chinese Word gives it."""
    word = opened(REPORT)
    word.element.body.clear_content()
    for style in list(word.styles)[1:]:
        style.delete()
    word.styles["Normal"].style_id = "a"
    return word


@pytest.fixture
def save(tmp_path):
    def save(word, *paragraphs):
        for text in paragraphs:
            word.add_paragraph(text)
        word.save(tmp_path / "team.docx")
        return tmp_path / "team.docx"

    return save


def test_only_styles_decide_how_text_looks():
    word = opened(full_report("zh"))
    body = word.element.body
    assert [p.style.name for p in word.paragraphs[:4]] == [
        "Title",
        "Subtitle",
        "Heading 1",
        "Report Lead",
    ]
    direct = {element.tag.split("}")[1] for element in body.xpath(".//w:pPr/* | .//w:rPr/*")}
    assert direct == {"pStyle", "rStyle", "keepNext"}
    used = set(body.xpath("(.//w:pStyle | .//w:rStyle | .//w:tblStyle)/@w:val"))
    assert used <= {style.style_id for style in word.styles}
    assert (word.core_properties.title, word.core_properties.language) == ("Weekly prices", "zh-CN")


def test_a_table_fills_the_page_and_repeats_its_head():
    word = opened(document_of(Table("Items", COLUMNS, (("long name " * 30, 1234.5, -0.1, None),))))
    [table], [page] = word.tables, word.sections
    assert [cell.text for cell in table.rows[1].cells[1:]] == ["1,234.50", "-10.0%", "—"]
    assert table.cell(1, 2).paragraphs[0].runs[0].style.name == "Report Fall"
    assert [bool(row._tr.xpath("w:trPr/w:tblHeader")) for row in table.rows] == [True, False]
    widths = [column.width.cm for column in table.columns]
    assert sum(widths) == pytest.approx(page.page_width.cm - 2 * page.left_margin.cm, abs=0.01)
    assert widths[0] > 8 and widths[1] > 1.7


def test_the_comment_is_a_control_that_typing_replaces():
    [control] = opened(full_report()).element.body.findall("w:sdt", nsmap)
    assert control.find("w:sdtPr/w:showingPlcHdr", nsmap) is not None
    assert control.findtext(".//w:t", namespaces=nsmap) == "Write the reasons here."


def test_a_chart_has_its_data_and_leaves_a_gap_for_a_missing_price():
    word = opened(document_of(line_chart(4.5, None, 5.25)))
    [part] = (rel.target_part for rel in word.part.rels.values() if rel.reltype.endswith("/chart"))
    chart = parse_xml(part.blob)
    points = chart.findall(".//c:val//c:pt", nsmap)
    assert {point.get("idx"): point[0].text for point in points} == {"0": "4.5", "2": "5.25"}
    assert chart.find(".//c:dispBlanksAs", nsmap).get("val") == "gap"
    workbook = part.related_parts[chart.find("c:externalData", nsmap).get(f"{{{nsmap['r']}}}id")]
    sheet, cells = chart.findtext(".//c:val//c:f", namespaces=nsmap).split("!")
    data = openpyxl.load_workbook(BytesIO(workbook.blob))[sheet][cells]
    assert [cell.value for [cell] in data] == [4.5, None, 5.25]


def test_the_report_goes_where_the_template_says(team, save):
    word = opened(REPORT, save(team, "Price bureau", " {{ report }}", "Signed"))
    assert lines(word) == [
        "Price bureau",
        "Weekly prices",
        "11 to 17 March",
        "1. Summary",
        "Prices rose.",
        "Signed",
    ]


@pytest.mark.parametrize(
    ("own", "kept"), [([], []), ([""], []), (["Price bureau"], ["Price bureau"])]
)
def test_without_a_place_the_report_goes_at_the_end(team, save, own, kept):
    word = opened(REPORT, save(team, *own))
    assert lines(word) == [*kept, "Weekly prices", "11 to 17 March", "1. Summary", "Prices rose."]


def test_split_placeholders_are_filled_and_the_title_is_not_repeated(team, save):
    paragraph = team.add_paragraph()
    for piece in ("No. 7 {", "{ti", "tle}} ({{period}", "}) {{title}}"):
        paragraph.add_run(piece)
    team.sections[0].header.paragraphs[0].text = "Bureau, {{period}}"
    word = opened(document_of(Paragraph("{{title}}"), title="{{period}}&"), save(team))
    assert lines(word) == [
        "No. 7 {{period}}& (11 to 17 March) {{period}}&",
        "1. Summary",
        "{{title}}",
    ]
    assert word.sections[0].header.paragraphs[0].text == "Bureau, 11 to 17 March"


def test_a_cover_keeps_its_page_break(team, save):
    cover = team.add_paragraph()
    cover.add_run().add_break(WD_BREAK.PAGE)
    cover.add_run("{{report}}")
    word = opened(REPORT, save(team))
    assert word.paragraphs[0]._p.xpath(".//w:br")
    assert lines(word)[1] == "Weekly prices"


def test_the_templates_styles_are_found_by_name_and_the_others_are_added(team, save):
    heading = team.styles.add_style("Heading 1", 1, builtin=True)
    heading.style_id, heading.font.size = "1", Pt(30)
    team.styles.add_style("Their own", 1).style_id = "BodyText"
    _, _, summary, text = opened(REPORT, save(team)).paragraphs
    assert (summary.style.style_id, summary.style.font.size) == ("1", Pt(30))
    assert (text.style.name, text.style.base_style.style_id) == ("Body Text", "a")


def test_headings_that_the_template_numbers_are_not_numbered_twice(team, save):
    numbering = f'<w:pPr {nsdecls("w")}><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    team.styles.add_style("Heading 1", 1, builtin=True).element.append(parse_xml(numbering))
    assert "Summary" in lines(opened(REPORT, save(team)))


def test_the_report_fits_the_section_that_it_is_in(team, save):
    team.add_paragraph("{{report}}")
    wide = team.sections[0]
    wide.orientation, wide.page_width = WD_ORIENT.LANDSCAPE, Cm(29.7)
    wide.left_margin = wide.right_margin = Cm(2)
    team.add_section().page_width = Cm(21)
    word = opened(full_report(), save(team))
    assert [round(section.page_width.cm) for section in word.sections] == [30, 21]
    assert word.inline_shapes[0].width.cm == pytest.approx(25.7, abs=0.01)


def test_a_dotx_gives_a_docx(team, save):
    path = save(team)
    rewrite(path, "[Content_Types].xml", b"document.main", b"template.main")
    assert "Prices rose." in lines(opened(REPORT, path))


@pytest.mark.parametrize(
    ("paragraphs", "cause"),
    [
        (["{{report}}", "{{report}}"], "is there 2 times"),
        (["See {{report}}"], "has other text beside it"),
        (["{{titel}}"], 'Did you mean "title"'),
    ],
)
def test_a_wrong_placeholder_is_refused(team, save, paragraphs, cause):
    with pytest.raises(UsageError, match=rf"team\.docx: .*{cause}"):
        check_template(save(team, *paragraphs))


def test_the_report_cannot_go_in_a_header(team, save):
    team.sections[0].header.paragraphs[0].text = "{{report}}"
    with pytest.raises(UsageError, match="Move it to the main text"):
        check_template(save(team))


@pytest.mark.parametrize(
    ("member", "old", "new", "cause"),
    [
        ("word/document.xml", b"</w:body>", b"", "is damaged"),
        ("word/document.xml", b'w:w="11906"', b'w:w="3000"', "less than 5 cm wide"),
        ("_rels/.rels", b"word/document.xml", b"word/gone.xml", "is damaged"),
        (
            "[Content_Types].xml",
            b"openxmlformats-officedocument.wordprocessingml.document.main",
            b"ms-word.document.macroEnabled.main",
            "has macros",
        ),
    ],
)
def test_an_unusable_template_is_refused_with_the_cause(team, save, member, old, new, cause):
    path = save(team)
    rewrite(path, member, old, new)
    with pytest.raises(UsageError, match=cause):
        check_template(path)


def test_a_file_of_another_kind_is_refused_with_the_cause(tmp_path):
    path = tmp_path / "team.docx"
    with pytest.raises(UsageError, match="No such file"):
        check_template(path)
    for content, cause in [
        (b"", "not a Word document"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old format"),
        (render(REPORT, "xlsx"), "an Office file, but not a Word document"),
    ]:
        path.write_bytes(content)
        with pytest.raises(UsageError, match=cause):
            render(REPORT, "docx", path)
