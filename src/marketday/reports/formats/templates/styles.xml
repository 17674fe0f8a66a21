{# Word refuses elements that are not in the schema's order. A style comes after those it names.
   Sizes are in half points and twips. A team's Normal may be indented or have an exact line height,
   so the styles of tables and charts reset both. #}
{% macro style(name, base="Normal", next="", type="paragraph") %}
<w:style w:type="{{ type }}" {% if name.startswith("Report") %}w:customStyle="1" {% endif %}w:styleId="{{ name | title | replace(' ', '') }}">
  <w:name w:val="{{ name }}"/>
  {% if base %}<w:basedOn w:val="{{ base }}"/>{% endif %}
  {% if next %}<w:next w:val="{{ next }}"/>{% endif %}
  <w:qFormat/>
  {{ caller() }}
</w:style>
{% endmacro %}
{% macro spacing(before, after, line=240, indent=false) %}
<w:spacing w:before="{{ before }}" w:after="{{ after }}" w:line="{{ line }}" w:lineRule="auto"/>
<w:ind w:firstLineChars="{{ 200 if indent else 0 }}" w:firstLine="{{ 420 if indent else 0 }}"/>
{% endmacro %}
{% macro font(size, colour="", heading=false) %}
<w:rPr>
  {% if heading and chinese %}<w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:eastAsia="SimHei"/>{% elif heading %}<w:b/>{% endif %}
  {% if colour %}<w:color w:val="{{ colours[colour] }}"/>{% endif %}
  <w:sz w:val="{{ size }}"/>
</w:rPr>
{% endmacro %}
{% macro border(side, colour, size=4, space=0, line="single") %}
<w:{{ side }} w:val="{{ line }}" w:sz="{{ size }}" w:space="{{ space }}" w:color="{{ colours[colour] }}"/>
{% endmacro %}
{% set shade %}<w:shd w:val="clear" w:color="auto" w:fill="{{ colours.shade }}"/>{% endset %}
{% set centred %}<w:jc w:val="{{ 'center' if chinese else 'left' }}"/>{% endset %}
{% set latin = "Times New Roman" if chinese else "Arial" %}
<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
  <w:docDefaults>
    <w:rPrDefault><w:rPr>
      <w:rFonts {% if chinese %}w:hint="eastAsia" {% endif %}w:ascii="{{ latin }}" w:hAnsi="{{ latin }}" w:eastAsia="SimSun" w:cs="{{ latin }}"/>
      <w:sz w:val="{{ 22 if chinese else 20 }}"/>
      <w:lang w:val="en-GB" w:eastAsia="zh-CN"/>
    </w:rPr></w:rPrDefault>
    <w:pPrDefault/>
  </w:docDefaults>
  <w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/><w:pPr><w:widowControl/></w:pPr></w:style>
  {% call style("Body Text") %}
    <w:pPr>{{ spacing(120, 120, 300 if chinese else 276, chinese) }}{% if chinese %}<w:jc w:val="both"/>{% endif %}</w:pPr>
  {% endcall %}
  {% call style("Title", next="BodyText") %}
    <w:pPr><w:keepNext/>{{ spacing(0, 100) }}{{ centred }}</w:pPr>{{ font(40, "accent", true) }}
  {% endcall %}
  {% call style("Subtitle", next="BodyText") %}
    <w:pPr><w:pBdr>{{ border("bottom", "accent", 12, 8) }}</w:pBdr>{{ spacing(0, 200) }}{{ centred }}</w:pPr>{{ font(24, "muted") }}
  {% endcall %}
  {% call style("heading 1", next="BodyText") %}
    <w:pPr><w:keepNext/><w:keepLines/>{{ spacing(320, 100) }}<w:outlineLvl w:val="0"/></w:pPr>{{ font(28, "accent", true) }}
  {% endcall %}
  {% call style("heading 2", next="BodyText") %}
    <w:pPr><w:keepNext/><w:keepLines/>{{ spacing(240, 120) }}<w:outlineLvl w:val="1"/></w:pPr>{{ font(22, "accent", true) }}
  {% endcall %}
  {% call style("caption", next="BodyText") %}
    <w:pPr><w:keepLines/>{{ spacing(180, 80) }}{{ centred }}</w:pPr>{{ font(20 if chinese else 19, heading=true) }}
  {% endcall %}
  {% call style("footer") %}
    <w:pPr><w:jc w:val="center"/></w:pPr>{{ font(18, "muted") }}
  {% endcall %}
  {% call style("Placeholder Text", "", type="character") %}
    <w:rPr><w:color w:val="767676"/></w:rPr>
  {% endcall %}
  {% call style("Report Lead", "BodyText", "BodyText") %}{% endcall %}
  {% call style("Report Note") %}
    <w:pPr>{{ spacing(80, 100, 252) }}</w:pPr>{{ font(18 if chinese else 17, "muted") }}
  {% endcall %}
  {% call style("Report Code") %}
    <w:pPr>{{ shade }}{{ spacing(80, 80) }}<w:jc w:val="left"/></w:pPr>
    <w:rPr><w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/><w:noProof/><w:sz w:val="17"/></w:rPr>
  {% endcall %}
  {% call style("Report Comment", "BodyText") %}
    <w:pPr><w:pBdr>{% for side in ("top", "left", "bottom", "right") %}{{ border(side, "normal", space=4) }}{% endfor %}</w:pBdr><w:ind w:left="100" w:right="100"/></w:pPr>
  {% endcall %}
  {% call style("Report Figure") %}
    <w:pPr>{{ spacing(60, 0) }}<w:jc w:val="center"/></w:pPr>
  {% endcall %}
  {% call style("Report Table Text") %}
    <w:pPr><w:snapToGrid w:val="0"/>{{ spacing(0, 0) }}<w:jc w:val="left"/></w:pPr>{{ font(18) }}
  {% endcall %}
  {% call style("Report Table Number", "ReportTableText") %}
    <w:pPr><w:jc w:val="right"/></w:pPr>
  {% endcall %}
  {% call style("Report Wide Table Text", "ReportTableText") %}{{ font(16) }}{% endcall %}
  {% call style("Report Wide Table Number", "ReportTableNumber") %}{{ font(16) }}{% endcall %}
  {% call style("Report Rise", "", type="character") %}
    <w:rPr><w:color w:val="{{ colours.rise }}"/></w:rPr>
  {% endcall %}
  {% call style("Report Fall", "", type="character") %}
    <w:rPr><w:color w:val="{{ colours.fall }}"/></w:rPr>
  {% endcall %}
  {% call style("Report Table", "", type="table") %}
    <w:tblPr>
      <w:tblBorders>{{ border("top", "accent", 8) }}{{ border("bottom", "accent", 8) }}{{ border("insideH", "rule") }}</w:tblBorders>
      <w:tblCellMar>{% for side, width in (("top", 40), ("left", 80), ("bottom", 40), ("right", 80)) %}<w:{{ side }} w:w="{{ width }}" w:type="dxa"/>{% endfor %}</w:tblCellMar>
    </w:tblPr>
    <w:tcPr><w:vAlign w:val="center"/></w:tcPr>
    <w:tblStylePr w:type="firstRow">
      <w:rPr><w:b/></w:rPr>
      <w:tcPr><w:tcBorders>{{ border("bottom", "accent") }}</w:tcBorders>{{ shade }}</w:tcPr>
    </w:tblStylePr>
  {% endcall %}
</w:styles>
