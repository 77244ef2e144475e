import { format, isDateFormat } from "numfmt";

const DAYS_FROM_1900_TO_1904 = 1462;
const EXCEL_DIGITS = 15;

/**
 * How a number with this format becomes text. Dates are ISO 8601 whatever the locale, an id that is
 * padded with zeros keeps them, and any other number loses its decoration but none of its digits.
 */
export function numberPrinter(pattern: string, countsFrom1904: boolean): (stored: string) => string {
  if (isDateFormat(pattern)) {
    const codes = pattern.replace(/"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]/gi, "");
    const isDuration = codes.includes("[");
    const isTime = /[hs]/i.test(codes) && !/[dy]/i.test(codes);
    return (stored) => {
      const days = Number(stored);
      if (isDuration || (isTime && days < 1)) return format("[hh]:mm:ss", days, { dateErrorNumber: true });
      const shown = Number.isInteger(days) && !/[hs]/i.test(codes) ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss";
      return format(shown, countsFrom1904 ? days + DAYS_FROM_1900_TO_1904 : days, { nbsp: false });
    };
  }
  const isPaddedId = /^("[^"]*")?00[0\\ -]*$/.test(pattern);
  return (stored) => {
    if (isPaddedId && /^\d{1,15}$/.test(stored)) return format(pattern, Number(stored), { nbsp: false });
    if (/^-?\d+$/.test(stored)) return stored;
    const number = Number(stored);
    if (Number.isNaN(number)) return stored;
    // Binary noise past Excel's precision, as in 0.30000000000000004, is not what anyone typed.
    return String(Number.isInteger(number) ? number : Number(number.toPrecision(EXCEL_DIGITS)));
  };
}
