/** @import { Type, Value } from './values.js' */

import { Expressions, signatureOf } from './expressions.js';
import { Tokens } from './tokens.js';
import { construct, typeNamed } from './values.js';

/** A GLSL text as JavaScript declarations. Each name gets a number, so none hides another. */
export class Program {
  /** @type {Tokens} */
  #tokens;
  #expressions;
  /**
   * From the innermost.
   * @type {Map<string, Value>[]}
   */
  #scopes = [new Map()];
  #names = 0;
  /** @type {('loop' | 'switch')[]} */
  #around = [];
  /** @type {Type} */
  #result = { base: 'void', size: 1 };
  code = '';

  /** @param {string} source */
  constructor(source) {
    this.#tokens = new Tokens(source);
    this.#expressions = new Expressions(this.#tokens, (key) => this.find(key));
    try {
      while (this.#tokens.peek()) this.code += `${this.#topLevel()}\n`;
    } catch (error) {
      if (error instanceof RangeError) this.#tokens.refuse('the text is nested too deeply');
      throw error;
    }
  }

  /** @param {string} key A variable's name, or a function's signature. */
  find(key) {
    return this.#scopes.find((scope) => scope.has(key))?.get(key);
  }

  #topLevel() {
    const tokens = this.#tokens;
    if (tokens.accept('precision')) this.#type();
    if (tokens.accept(';')) return '';
    // Each call runs the declarations anew, so a change to a global would be lost.
    return tokens.peek(2) === '(' ? this.#function() : `${this.#variables(false)};`;
  }

  #function() {
    const tokens = this.#tokens;
    const [globals] = this.#scopes;
    this.#result = this.#type();
    const name = tokens.name();
    tokens.expect('(');
    return this.#scoped(() => {
      const parameters = tokens.list(() => {
        tokens.accept('const');
        tokens.accept('in');
        const type = this.#type();
        return this.#declare(/^[,)]$/.test(tokens.peek()) ? '' : tokens.name(), type, true);
      });
      const signature = signatureOf(name, parameters);
      const own = globals.get(signature) ?? { ...this.#result, code: this.#unique(name) };
      globals.set(signature, own);
      if (tokens.accept(';')) return '';
      return `function ${own.code}(${parameters.map(({ code }) => code)}) ${this.#block()}`;
    });
  }

  /** @param {boolean} mayChange */
  #variables(mayChange) {
    const tokens = this.#tokens;
    const isConstant = tokens.accept('const');
    const type = this.#type();
    const declarations = [];
    do {
      const name = tokens.name();
      const value = tokens.accept('=') ? this.#expressions.assignment() : this.#zero(type);
      const initial = this.#expressions.codeOf(type, value);
      declarations.push(`${this.#declare(name, type, mayChange && !isConstant).code} = ${initial}`);
    } while (tokens.accept(','));
    tokens.expect(';');
    return `let ${declarations.join(', ')}`;
  }

  #block() {
    this.#tokens.expect('{');
    return this.#scoped(() => {
      let code = '{\n';
      while (!this.#tokens.accept('}')) code += `${this.#statement()}\n`;
      return `${code}}`;
    });
  }

  /** @returns {string} */
  #statement() {
    const tokens = this.#tokens;
    const expressions = this.#expressions;
    const body = () => this.#scoped(() => `{ ${this.#statement()} }`);
    const loopBody = () => this.#within('loop', body);
    const condition = () => `(${expressions.condition(this.#parenthesised())})`;
    if (tokens.peek() === '{') return this.#block();
    if (tokens.accept('if'))
      return `if ${condition()} ${body()}${tokens.accept('else') ? ` else ${body()}` : ''}`;
    if (tokens.accept('while')) return `while ${condition()} ${loopBody()}`;
    if (tokens.accept('do')) {
      const code = loopBody();
      tokens.expect('while');
      const test = condition();
      tokens.expect(';');
      return `do ${code} while ${test};`;
    }
    if (tokens.accept('for')) {
      tokens.expect('(');
      return this.#scoped(() => {
        const start = this.#simpleStatement();
        const test = this.#upTo(';', (value) => expressions.condition(value));
        return `for (${start}; ${test}; ${this.#upTo(')')}) ${loopBody()}`;
      });
    }
    if (tokens.accept('switch')) return this.#within('switch', () => this.#switch());
    if (/^(break|continue)$/.test(tokens.peek())) {
      const word = tokens.take();
      if (!this.#around.some((kind) => kind === 'loop' || word === 'break'))
        tokens.refuse(`'${word}' is outside a loop`);
      tokens.expect(';');
      return `${word};`;
    }
    if (tokens.accept('return'))
      return `return ${this.#upTo(';', (value) => expressions.codeOf(this.#result, value))};`;
    return `${this.#simpleStatement()};`;
  }

  #switch() {
    const tokens = this.#tokens;
    let code = `switch (${this.#parenthesised().code}) {\n`;
    let [hasLabel, hasDefault] = [false, false];
    tokens.expect('{');
    return this.#scoped(() => {
      for (; !tokens.accept('}'); hasLabel = true) {
        if (tokens.accept('case')) {
          code += `case ${this.#expressions.sequence().code}:\n`;
          tokens.expect(':');
        } else if (tokens.accept('default')) {
          if (hasDefault) tokens.refuse("a switch has one 'default' at most");
          hasDefault = true;
          code += 'default:\n';
          tokens.expect(':');
        } else {
          if (!hasLabel) tokens.expect('case');
          code += `${this.#statement()}\n`;
        }
      }
      return `${code}}`;
    });
  }

  /**
   * @param {'loop' | 'switch'} kind
   * @param {() => string} read
   */
  #within(kind, read) {
    this.#around.push(kind);
    const code = read();
    this.#around.pop();
    return code;
  }

  #simpleStatement() {
    const tokens = this.#tokens;
    const declares = [0, 1].every((ahead) => /^[a-z_]/i.test(tokens.peek(ahead)));
    return declares ? this.#variables(true) : this.#upTo(';');
  }

  /**
   * The code of an expression that may be left out.
   * @param {string} end
   * @param {(value: Value) => string} [codeOf]
   */
  #upTo(end, codeOf = ({ code }) => code) {
    const code = this.#tokens.peek() === end ? '' : codeOf(this.#expressions.sequence());
    this.#tokens.expect(end);
    return code;
  }

  #parenthesised() {
    this.#tokens.expect('(');
    const value = this.#expressions.sequence();
    this.#tokens.expect(')');
    return value;
  }

  #type() {
    const name = this.#tokens.take();
    return typeNamed(name) ?? this.#tokens.refuse(`'${name}' is not supported`);
  }

  /** @param {Type} type */
  #zero(type) {
    return /** @type {Value} */ (construct(type, [{ base: 'int', size: 1, code: '0' }]));
  }

  /**
   * @param {string} name
   * @param {Type} type
   * @param {boolean} mayChange
   */
  #declare(name, type, mayChange) {
    const code = this.#unique(name);
    /** @type {Value} */
    const variable = { ...type, code, store: mayChange ? (to) => `(${code} = ${to})` : undefined };
    this.#scopes[0].set(name, variable);
    return variable;
  }

  /** @param {string} name */
  #unique(name) {
    return `${name}$${this.#names++}`;
  }

  /** @param {() => string} read */
  #scoped(read) {
    this.#scopes.unshift(new Map());
    const code = read();
    this.#scopes.shift();
    return code;
  }
}
