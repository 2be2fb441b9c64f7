import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { ROOT, launch, pageWithEntry } from './browser.js';

const read = (name) => JSON.parse(readFileSync(`${ROOT}tests/language/${name}.json`, 'utf8'));
const CASES = read('cases');
const REFUSED_BY_GLES20 = read('refused-by-gles20');

const browser = await launch();
after(() => browser.close());

async function runCases([mode, cases]) {
  const decode = (value) => {
    if (Array.isArray(value)) return value.map(decode);
    if (typeof value !== 'object') return value;
    if (value.type && value.data) return window[value.type].from(value.data, Number);
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, decode(each)]));
  };
  const gpu = new GPU({ mode });
  const outcomes = [];
  for (const { source, output, constants, functions, args = [] } of cases) {
    const settings = { output, constants: decode(constants), functions, math: 'default' };
    try {
      const result = await gpu.createKernel(source, settings)(...decode(args));
      outcomes.push({ cells: plain(result).flat(Infinity) });
    } catch ({ message }) {
      outcomes.push({ message });
    }
  }
  return outcomes;
}

function holds({ error, mentions, expect, tolerance = 0 }, { cells, message }) {
  if (error) return message !== undefined && new RegExp(mentions, 'i').test(message);
  const agrees = (expected, i) =>
    Object.is(cells[i], expected) || Math.abs(cells[i] - expected) <= tolerance;
  return cells?.length === expect.length && expect.map(Number).every(agrees);
}

for (const mode of ['webgpu', 'webgl2', 'webgl', 'cpu']) {
  test(`the language cases hold in mode ${mode}`, async () => {
    const page = await pageWithEntry(browser);
    const outcomes = await page.evaluate(runCases, [mode, CASES]);
    const results = CASES.map((each, i) => ({
      name: each.name,
      holds: holds(each, outcomes[i]),
      ...outcomes[i],
    }));
    const refused = results.filter(({ message }) => /gles20 cannot/.test(message));
    assert.deepEqual(
      results.filter((each) => !each.holds && !refused.includes(each)),
      [],
    );
    assert.deepEqual(
      refused.map(({ name }) => name).sort(),
      mode === 'webgl' ? REFUSED_BY_GLES20 : [],
    );
  });
}
