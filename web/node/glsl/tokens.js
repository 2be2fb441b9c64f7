const TOKEN =
  /\/\*[^]*?(?:\*\/|$)|\/\/.*|#.*|0[xX][\da-fA-F]+[uU]?|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[fFuU]?|\w+|<<=?|>>=?|\+\+|--|&&|\|\||\^\^|[-+*/%&|^<>=!]=|\S/g;
const DEFINITION = /^#\s*define\s+(\w+)(?![\w(])(.*)/;
const PRECISIONS = ['lowp', 'mediump', 'highp'];
const MOST_TOKENS = 200000;

/** The words and signs of a GLSL text, with its macros replaced. */
export class Tokens {
  /** @type {{ text: string, index: number }[]} */
  #list = [];
  #next = 0;
  #source;
  /** With the macros that were replaced. */
  #count = 0;
  /** @type {Map<string, string>} */
  #macros = new Map();

  /** @param {string} source */
  constructor(source) {
    this.#source = source;
    for (const { 0: text, index } of source.matchAll(TOKEN)) {
      const [, name, meaning] = DEFINITION.exec(text) ?? [];
      if (name) this.#macros.set(name, meaning);
      else this.#add(text, index, []);
    }
  }

  /** The empty text at the end. */
  peek(ahead = 0) {
    return this.#list[this.#next + ahead]?.text ?? '';
  }

  take() {
    const text = this.peek() || this.refuse('the text ends too soon');
    this.#next++;
    return text;
  }

  /** @param {string} text */
  accept(text) {
    return this.peek() === text && Boolean(this.take());
  }

  /** @param {string} text */
  expect(text) {
    const found = this.take();
    if (found !== text) this.refuse(`'${text}' is expected, and not '${found}'`);
  }

  name() {
    const found = this.take();
    return /^[a-z_]/i.test(found) ? found : this.refuse(`a name is expected, and not '${found}'`);
  }

  /**
   * What `item` makes of each entry, up to the closing parenthesis.
   * @template T
   * @param {() => T} item
   */
  list(item) {
    const items = [];
    if (this.peek(1) === ')') this.accept('void');
    if (this.accept(')')) return [];
    do items.push(item());
    while (this.accept(','));
    this.expect(')');
    return items;
  }

  /**
   * @param {string} problem With the last token that was taken.
   * @returns {never}
   */
  refuse(problem) {
    const { index } = this.#list[Math.max(this.#next - 1, 0)];
    const [line] = this.#source.slice(this.#source.lastIndexOf('\n', index) + 1).split('\n', 1);
    throw new Error(
      `${problem}, in this line of GLSL:\n  ${line.trim()}\n` +
        'Without an OpenGL device, native functions may use only a part of GLSL.',
    );
  }

  /**
   * @param {string} text
   * @param {number} index Its place in the source.
   * @param {string[]} replacing A macro is not replaced within itself.
   */
  #add(text, index, replacing) {
    // A few macros that each repeat the one before make a text of any length.
    this.#count += 1 + replacing.length;
    if (this.#count > MOST_TOKENS)
      throw new Error(`with its macros replaced, the GLSL has more than ${MOST_TOKENS} tokens`);
    if (/^\/[/*]/.test(text) || PRECISIONS.includes(text)) return;
    const meaning = replacing.includes(text) ? undefined : this.#macros.get(text);
    if (meaning === undefined) this.#list.push({ text, index });
    for (const each of meaning?.match(TOKEN) ?? []) this.#add(each, index, [...replacing, text]);
  }
}
