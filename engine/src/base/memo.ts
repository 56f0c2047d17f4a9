/**
 * Computes a function once for each object that it is given. Plans, expressions and statistics never change, so an
 * object's identity stands for all that it holds. A result is freed with its key.
 */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    const known = values.get(key);
    if (known !== undefined || values.has(key)) return known as Value;
    const value = compute(key);
    values.set(key, value);
    return value;
  };
}
