export const XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
export const SHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
export const SHEET_PART = "xl/worksheets/sheet1.xml";

/** Positions in `cellXfs` below. Both have the Text format, so editing a cell makes no formula of it. */
export const STYLES = { text: 1, header: 2 } as const;

const PACKAGE = "http://schemas.openxmlformats.org/package/2006";
const LINK_TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml";

/** The parts of a one-sheet workbook that are the same whatever the sheet holds. */
export const FIXED_PARTS = {
  "[Content_Types].xml": `<Types xmlns="${PACKAGE}/content-types">
    <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
    <Default Extension="xml" ContentType="application/xml"/>
    <Override PartName="/xl/workbook.xml" ContentType="${CONTENT_TYPE}.sheet.main+xml"/>
    <Override PartName="/xl/styles.xml" ContentType="${CONTENT_TYPE}.styles+xml"/>
    <Override PartName="/${SHEET_PART}" ContentType="${CONTENT_TYPE}.worksheet+xml"/>
  </Types>`,
  "_rels/.rels": `<Relationships xmlns="${PACKAGE}/relationships">
    <Relationship Id="rId1" Type="${LINK_TYPES}/officeDocument" Target="xl/workbook.xml"/>
  </Relationships>`,
  "xl/workbook.xml": `<workbook xmlns="${SHEET_NAMESPACE}" xmlns:r="${LINK_TYPES}">
    <bookViews><workbookView/></bookViews>
    <sheets><sheet name="Results" sheetId="1" r:id="rId1"/></sheets>
  </workbook>`,
  "xl/_rels/workbook.xml.rels": `<Relationships xmlns="${PACKAGE}/relationships">
    <Relationship Id="rId1" Type="${LINK_TYPES}/worksheet" Target="worksheets/sheet1.xml"/>
    <Relationship Id="rId2" Type="${LINK_TYPES}/styles" Target="styles.xml"/>
  </Relationships>`,
  "xl/styles.xml": `<styleSheet xmlns="${SHEET_NAMESPACE}">
    <fonts count="2">
      <font><sz val="11"/><name val="Calibri"/></font>
      <font><b/><sz val="11"/><name val="Calibri"/></font>
    </fonts>
    <fills count="2">
      <fill><patternFill patternType="none"/></fill>
      <fill><patternFill patternType="gray125"/></fill>
    </fills>
    <borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
    <cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
    <cellXfs count="3">
      <xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
      <xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
      <xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>
    </cellXfs>
    <cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
  </styleSheet>`,
};
