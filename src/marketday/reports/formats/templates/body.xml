{# Word refuses elements that are not in the schema's order. Only styles decide how text looks. #}
{% set ROLES = {"lead": "ReportLead", "body": "BodyText", "note": "ReportNote", "code": "ReportCode"} %}
{% set ids = namespace(last=first_id) %}
{% macro new_id() %}{% set ids.last = ids.last + 1 %}{{ ids.last }}{% endmacro %}
{% macro properties(style, keep=false) %}<w:pPr><w:pStyle w:val="{{ styles[style] }}"/>{% if keep %}<w:keepNext/>{% endif %}</w:pPr>{% endmacro %}
{% macro run(text, style="") %}<w:r>{% if style %}<w:rPr><w:rStyle w:val="{{ styles[style] }}"/></w:rPr>{% endif %}<w:t xml:space="preserve">{{ text }}</w:t></w:r>{% endmacro %}
{% macro paragraph(text, style, keep=false) %}{% if text %}<w:p>{{ properties(style, keep) }}{{ run(text) }}</w:p>{% endif %}{% endmacro %}

{% macro caption(block, keep) %}
{% set label, number, rest = words.caption(block) %}
<w:p>
  {{ properties("Caption", keep) }}{{ run(label ~ " ") }}
  <w:fldSimple w:instr="SEQ {{ label }} \* ARABIC">{{ run(number) }}</w:fldSimple>{{ run(rest) }}
</w:p>
{% endmacro %}

{% macro row(table, style, widths, values, keep, is_head=false) %}
<w:tr>
  <w:trPr><w:cantSplit/>{% if is_head %}<w:tblHeader/>{% endif %}</w:trPr>
  {% for value in values %}
  {% set kind = table.columns[loop.index0].kind %}
  {% set colour = direction(value, kind) %}
  <w:tc>
    <w:tcPr><w:tcW w:w="{{ widths[loop.index0] }}" w:type="dxa"/></w:tcPr>
    <w:p>{{ properties(style ~ ("Text" if kind == "text" else "Number"), keep) }}{{ run(format_cell(value, kind), colour and "Report" ~ colour | title) }}</w:p>
  </w:tc>
  {% endfor %}
</w:tr>
{% endmacro %}

{% macro table(block) %}
{% set style, widths = table_layout(block) %}
{{ caption(block, true) }}
<w:tbl>
  <w:tblPr>
    <w:tblStyle w:val="{{ styles.ReportTable }}"/>
    <w:tblW w:w="{{ widths | sum }}" w:type="dxa"/>
    <w:jc w:val="center"/>
    <w:tblLayout w:type="fixed"/>
    <w:tblLook w:val="0420" w:firstRow="1" w:lastRow="0" w:firstColumn="0" w:lastColumn="0" w:noHBand="0" w:noVBand="1"/>
  </w:tblPr>
  <w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
  {{ row(block, style, widths, block.columns | map(attribute="title"), true, is_head=true) }}
  {% for values in block.rows %}
  {{ row(block, style, widths, values, block.note if loop.last else loop.length <= MAX_UNSPLIT_ROWS) }}
  {% endfor %}
</w:tbl>
{{ paragraph(block.note, "ReportNote") }}
{% endmacro %}

{% macro figure(block, note="") %}
{# In Chinese, the caption of a figure is below it. #}
{% if not chinese %}{{ caption(block, true) }}{% endif %}
<w:p>
  {{ properties("ReportFigure", chinese or note) }}
  <w:r><w:drawing>
    <wp:inline xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing" distT="0" distB="0" distL="0" distR="0">
      <wp:extent cx="{{ width * 635 }}" cy="{{ chart_height(block) * 12700 }}"/>
      <wp:docPr id="{{ new_id() }}" name="Chart {{ ids.last }}" descr="{{ description(block, words) }}"/>
      <a:graphic xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">
        <a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart">
          <c:chart xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" r:id="{{ add_chart(block) }}"/>
        </a:graphicData>
      </a:graphic>
    </wp:inline>
  </w:drawing></w:r>
</w:p>
{% if chinese %}{{ caption(block, note) }}{% endif %}
{{ paragraph(note, "ReportNote") }}
{% endmacro %}

{% macro comment_box(block) %}
{{ paragraph(block.title, "Heading2") }}
<w:sdt>
  <w:sdtPr><w:alias w:val="{{ block.title[:64] }}"/><w:tag w:val="comment"/><w:id w:val="{{ new_id() }}"/><w:showingPlcHdr/></w:sdtPr>
  <w:sdtContent><w:p>{{ properties("ReportComment") }}{{ run(block.prompt, "PlaceholderText") }}</w:p></w:sdtContent>
</w:sdt>
{% endmacro %}

<w:body xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
  {% if "title" not in filled %}{{ paragraph(document.title, "Title") }}{% endif %}
  {% if "period" not in filled %}{{ paragraph(document.subtitle, "Subtitle") }}{% endif %}
  {% for section in document.sections %}
    {{ paragraph(section.title if has_numbered_headings else words.heading(section.title), "Heading1") }}
    {% for block in section.blocks %}
      {% if block.type == "paragraph" %}{{ paragraph(block.text, ROLES[block.role], not loop.last and loop.nextitem.role | default == "code") }}
      {% elif block.type == "table" %}{{ table(block) }}
      {% elif block.type == "line_chart" %}{{ figure(block, block.note) }}
      {% elif block.type == "bar_chart" %}{{ figure(block) }}
      {% else %}{{ comment_box(block) }}
      {% endif %}
    {% endfor %}
  {% endfor %}
</w:body>
