// Joins two edits of one job, field by field.

const isRecord = (value) => value?.constructor === Object;

export function same(one, other) {
  if (!one || !other || typeof one !== "object" || one.constructor !== other.constructor) {
    return one === other;
  }
  return Object.keys({ ...one, ...other }).every((key) => same(one[key], other[key]));
}

/**
 * Applies what `mine` changed in `base` to `theirs`. Where both changed a field, and differently,
 * mine is taken, and {path, mine, theirs} is added to `clashes`. A list is one field.
 */
export function merge(base, mine, theirs, clashes, path = []) {
  if (same(mine, base)) return theirs;
  if (same(theirs, base) || same(theirs, mine)) return mine;
  if (isRecord(mine) && isRecord(theirs)) {
    const field = (key) => [
      key,
      merge(base?.[key], mine[key], theirs[key], clashes, [...path, key]),
    ];
    const fields = Object.keys({ ...theirs, ...mine }).map(field);
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
  }
  clashes.push({ path, mine, theirs });
  return mine;
}

/** A copy of `holder` with another value at `path`. Undefined unsets it, and a holder left empty. */
export function withValue(holder, [key, ...rest], value) {
  const inner = rest.length ? withValue(holder?.[key], rest, value) : value;
  const copy = { ...holder, [key]: inner };
  if (inner === undefined || (rest.length && same(inner, {}))) delete copy[key];
  return copy;
}
