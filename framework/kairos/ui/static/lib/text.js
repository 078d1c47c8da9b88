// Text, numbers and times, made fit to read.

// Controls other than tab and line feed, and the marks that reorder a line or break it.
const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];
const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const MOMENT_PARTS = {
  weekday: "short",
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
  timeZoneName: "short",
};
const MOMENT = new Intl.DateTimeFormat(undefined, MOMENT_PARTS);
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

let skew = 0;

/** Spells out whatever a terminal would act on, as in `\x1b`, in case it is copied into one. */
export function plain(text) {
  return text.replace(/\r\n?/g, "\n").replace(UNSAFE, (character) => {
    const code = character.charCodeAt(0).toString(16).padStart(2, "0");
    return `\\${code.length > 2 ? "u" : "x"}${code}`;
  });
}

export const number = (value) => NUMBER.format(value);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);
export const words = (text) => text.split(/[\s,]+/).filter(Boolean);
export const moment = (time) => MOMENT.format(new Date(time));
export const clock = (time) => CLOCK.format(new Date(time));

/** Empty if the browser does not know the zone: the server knows more of them. */
export function momentIn(time, timeZone) {
  try {
    return new Date(time).toLocaleString(undefined, { ...MOMENT_PARTS, timeZone });
  } catch {
    return "";
  }
}

/** A slot is shown in its job's zone, as its tasks see it, because its date is what it is known by. */
export const slotName = (slot) =>
  slot.replace(/^(.{10})T(.{5})(?::00|(:\d\d))(?:\.\d+)?(.*)/, "$1 $2$3 $4").replace(/Z$/, "UTC");

/** The server's messages are clauses, made to follow a prefix. */
export const sentence = (text) => text && capital(text).replace(/(?<![.?!])$/, ".");

/** The server writes the times in its messages in UTC, for machines as much as for people. */
export const localTimes = (text) =>
  text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z(?= \(in )/g, (time) =>
    isNaN(Date.parse(time)) ? time : moment(time),
  );

export function megabytes(size) {
  const [unit, scale] = size >= 2 ** 20 ? ["TB", 2 ** 20] : size >= 1024 ? ["GB", 1024] : ["MB", 1];
  return `${number(Math.round((size / scale) * 10) / 10)} ${unit}`;
}

export function bytes(size) {
  if (size < 1024) return counted(size, "byte");
  return size < 2 ** 20 ? `${number(Math.round(size / 1024))} KB` : megabytes(size / 2 ** 20);
}

export function resources({ cpus = 0, mem = 0, disk = 0, gpus = 0 }) {
  const sizes = [
    counted(cpus, "CPU"),
    `${megabytes(mem)} memory`,
    disk && `${megabytes(disk)} disk`,
    gpus && counted(gpus, "GPU"),
  ];
  return sizes.filter(Boolean).join(", ");
}

/** In its two largest units: "3h 20m". */
export function span(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  const seconds = Math.floor(ms / 1000);
  const index = UNITS.findIndex(([, size]) => seconds >= size);
  const [[unit, size], [lesser, lesserSize] = []] = UNITS.slice(index);
  const rest = Math.floor((seconds % size) / lesserSize);
  return `${Math.floor(seconds / size)}${unit}${rest ? ` ${rest}${lesser}` : ""}`;
}

/** Relative times follow the server's clock, since the browser's may be wrong. */
export function setClock(serverTime) {
  skew = Date.parse(serverTime) - Date.now();
}

export const now = () => Date.now() + skew;

export function relative(time) {
  const ahead = Date.parse(time) - now();
  const distance = Math.abs(ahead);
  if (distance < 1000) return "now";
  const text = span(distance < 60000 ? distance : distance - (distance % 60000));
  return ahead > 0 ? `in ${text}` : `${text} ago`;
}
