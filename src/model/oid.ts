export const OID_START = 'oid:0x';
const OID = /oid:0x[0-9a-f]+/g;

export function oidsIn(text: string): readonly string[] {
  return (text.includes(OID_START) && text.match(OID)) || [];
}
