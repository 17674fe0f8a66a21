<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
  <w:body>
    <w:sectPr>
      <w:footerReference w:type="default" r:id="rId1"/>
      <w:pgSz w:w="11906" w:h="16838"/>
      <w:pgMar w:top="1304" w:right="1191" w:bottom="1304" w:left="1191" w:header="680" w:footer="680" w:gutter="0"/>
    </w:sectPr>
  </w:body>
</w:document>
