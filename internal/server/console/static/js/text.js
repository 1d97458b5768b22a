// Makes visible whatever could hide, or reorder, part of a text.

// Controls, format characters (the bidirectional ones among them), every blank but the space, and what fonts draw as nothing.
const hiddenRun = /((?:(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/u;

/** @type {Record<string, string>} */
const usual = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells a character as the command line does. @param {string} character */
function spell(character) {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  return usual[character] ?? (code > 0xffff ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`);
}

/**
 * Cuts a text into pieces. Those at odd places are hidden characters, spelt out.
 * @param {string} text
 */
export function pieces(text) {
  return text.split(hiddenRun).map((piece, place) => (place % 2 ? Array.from(piece, spell).join("") : piece));
}

/** For the places that take no markup. @param {string} text */
export const printable = (text) => pieces(text).join("");

/** For lists, whose rows lead to the whole text. @param {string} text @param {number} most */
export const excerpt = (text, most = 240) => (text.length > most ? `${text.slice(0, most).replace(/\p{Cs}$/u, "")}…` : text);
