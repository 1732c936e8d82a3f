/* global window, document, getComputedStyle, requestAnimationFrame, performance, MutationObserver, axe */
// Runs in the page before JupyterLab does. See checks.py.
(() => {
  const CONTROLS =
    'button, a[href], input, select, textarea, summary, [tabindex="0"], [data-task], [data-node]';
  // One stop for Tab, within which the arrows move.
  const GROUPS = `[role=tablist], [role=toolbar], [role=menu], [role=grid], .timon-org-area, .timon-board-columns,
    .timon-file`;
  // For the pointer. The item around each has a key that does the same: the menu key, an arrow, or Delete.
  const SHORTCUTS = '.timon-org-item button, .timon-working-end button';
  const SCROLLS_SIDEWAYS = `pre, select, svg, mjx-container, .timon-table, .timon-formula, .timon-ellipsis,
    .timon-diff-lines, .timon-canvas, .timon-board-columns, .timon-yaml, .timon-columns, .timon-popover,
    .cm-scroller`;
  const QUIET_FRAMES = 6;

  let calls = 0;
  const { fetch } = window;
  window.fetch = (request, ...rest) => {
    const counted = Number(/timon\/api\/(?!notebook)|static\//.test(request.url ?? request));
    calls += counted;
    return fetch(request, ...rest).finally(() => (calls -= counted));
  };

  // Timon reads some things a moment after the last change.
  const LONGEST_DELAY_MS = 600;
  let due = 0;
  const { setTimeout } = window;
  window.setTimeout = (run, delay, ...rest) => {
    if (delay <= LONGEST_DELAY_MS && new Error().stack.includes('/timon-lab/'))
      due = Math.max(due, performance.now() + delay);
    return setTimeout(run, delay, ...rest);
  };

  const frame = () => new Promise(requestAnimationFrame);
  const shown = element =>
    element.checkVisibility({ visibilityProperty: true }) && !element.closest('[inert]');
  const all = (root, selector) => [...root.querySelectorAll(selector)].filter(shown);
  const named = element => {
    const name = element.ariaLabel ?? element.labels?.[0]?.textContent ?? element.textContent;
    return `<${element.localName} class="${element.getAttribute('class') ?? ''}"> ${name.trim().replace(/\s+/g, ' ').slice(0, 40)}`;
  };

  /** A text box may leave its ring to its frame or its margin, and a grid to its selected row. */
  function look(element) {
    const parts = [element, ...element.querySelectorAll('[aria-selected=true]')];
    if (element.matches('textarea'))
      for (let up = element, left = 4; left--;) parts.push((up = up.parentElement));
    parts.push(...(element.closest('.timon-yaml')?.children ?? []));
    const ring = style => style.outlineStyle !== 'none' && [style.outline, style.outlineOffset];
    const of = style => [ring(style), style.boxShadow, style.borderColor, style.backgroundColor];
    return parts.map(part => of(getComputedStyle(part))).join();
  }

  function isInSight(element) {
    if (!element.checkVisibility({ opacityProperty: true })) return false;
    return [...element.getClientRects()].some(({ left, top, width, height }) =>
      [0.02, 0.5, 0.98].some(down =>
        [0.02, 0.5].some(along =>
          element.contains(document.elementFromPoint(left + width * along, top + height * down))
        )
      )
    );
  }

  let walk;
  window.probe = {
    async settle(root) {
      let quiet = 0;
      const observer = new MutationObserver(() => (quiet = 0));
      observer.observe(root, { subtree: true, childList: true });
      const isLoading = each =>
        !each.closest('[role=log]') && /^(Loading|Connecting|Checking)/.test(each.innerText);
      for (const deadline = performance.now() + 60_000; quiet++ < QUIET_FRAMES; await frame()) {
        if (calls || performance.now() < due || all(root, '.timon-loading').some(isLoading)) quiet = 0;
        if (performance.now() > deadline) throw new Error('The screen does not come to rest.');
      }
      observer.disconnect();
    },

    async axe(root, options) {
      const { violations } = await axe.run(root, {
        ...options,
        resultTypes: ['violations'],
        selectors: false
      });
      return violations.flatMap(({ id, nodes }) =>
        nodes.map(({ element, any, all, none }) => {
          const [{ message }] = [...any, ...all, ...none];
          return `${id}: ${named(element)}: ${message}`;
        })
      );
    },

    layout(root) {
      const edge = Math.min(root.getBoundingClientRect().right, window.innerWidth) + 1;
      const out = each => each.getBoundingClientRect().right > edge;
      const sticking = all(root, '*').filter(
        each => out(each) && !out(each.parentElement) && !each.parentElement.closest(SCROLLS_SIDEWAYS)
      );
      return [
        ...sticking.map(each => `sticks out: ${named(each)}`),
        ...all(root, '.timon-placeholder > [role=alert]').map(each => `failed: ${each.textContent}`)
      ];
    },

    /** Puts the keyboard just before the screen, or on its first control if it is a popover or a dialog. */
    begin(root) {
      walk = { root, controls: all(root, CONTROLS).filter(each => !each.matches(':disabled')) };
      Object.assign(walk, { looks: new Map(), reached: new Set(), problems: [], tried: new Set() });
      root.tabIndex = -1;
      root.focus();
    },

    /** Notes where a key has led. False once that is outside the screen, or nowhere new. */
    async note() {
      const { root, looks, reached, problems } = walk;
      if (document.activeElement.closest(GROUPS)) await frame();
      // A key can scroll a chat to its end. The button that leads there, which is the next stop, then goes.
      if (document.activeElement.closest('[role=log]')) await frame().then(frame);
      const element = document.activeElement;
      if (!root.contains(element) || element === root) return false;
      const row = document.getElementById(element.getAttribute('aria-activedescendant'));
      const item = row ?? element.closest('[data-task]');
      // The present card or row makes its own controls stops for Tab.
      if (item) for (const each of all(item, CONTROLS)) if (each.tabIndex === 0) reached.add(each);
      // The parts of a date are stops of their own.
      if (reached.has(row ?? element) && looks.has(element)) return element.matches('[type^=date]');
      reached.add(row ?? element).add(element);
      looks.set(element, look(element));
      if (!isInSight(element) && (await frame()) && !isInSight(element))
        problems.push(`focus out of sight: ${named(element)}`);
      return true;
    },

    /** Focuses a control that was reached, in a group that still has others, and names an arrow to try. */
    nextArrow() {
      const { controls, looks, reached, tried } = walk;
      const wanted = controls.filter(
        each => !reached.has(each) && each.isConnected && !each.matches(SHORTCUTS)
      );
      // Tabs come last, as they replace what is below them.
      wanted.sort((a, b) => (a.role === 'tab') - (b.role === 'tab'));
      for (const group of new Set(wanted.map(each => each.closest(GROUPS)).filter(Boolean))) {
        if (group.role === 'tablist') this.judge();
        const across =
          group.matches('[role=tablist], [role=toolbar]') && group.ariaOrientation !== 'vertical';
        const keys = [across ? 'ArrowRight' : 'ArrowDown'];
        if (group.matches('.timon-board-columns')) keys.push('ArrowUp', 'ArrowRight', 'ArrowLeft');
        if (group.matches('.timon-org-area')) keys.push('ArrowUp');
        const stops = [...looks.keys()].filter(each => group.contains(each) && each.isConnected);
        for (const [index, stop] of [...stops.entries()].reverse()) {
          for (const key of keys) {
            const at = stop.getAttribute('aria-activedescendant');
            const attempt = `${controls.indexOf(group)} ${named(stop)} ${index} ${at} ${key}`;
            if (tried.has(attempt)) continue;
            tried.add(attempt);
            stop.focus();
            return key;
          }
        }
      }
      return null;
    },

    /** Each control must have looked different while it had the focus. */
    judge() {
      const { looks, problems, controls, reached } = walk;
      document.activeElement.blur();
      walk.judged ??= new Set();
      for (const [element, focused] of looks) {
        if (walk.judged.has(element)) continue;
        walk.judged.add(element);
        if (element.isConnected && look(element) === focused)
          problems.push(`no visible focus: ${named(element)}`);
      }
      // The browser's own arrows move among radio buttons, and would change the form.
      const byRadio = each => each.type === 'radio' && [...reached].some(other => other.name === each.name);
      walk.missed ??= controls.filter(
        each =>
          each.isConnected &&
          each.role !== 'tab' &&
          !reached.has(each) &&
          !each.matches(SHORTCUTS) &&
          !byRadio(each)
      );
    },

    end() {
      this.judge();
      const { controls, reached, problems, missed } = walk;
      const tabs = controls.filter(each => each.role === 'tab' && !reached.has(each));
      return {
        reached: reached.size,
        problems: [...problems, ...[...missed, ...tabs].map(each => `not reached: ${named(each)}`)]
      };
    }
  };
})();
