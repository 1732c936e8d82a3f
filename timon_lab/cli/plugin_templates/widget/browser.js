// Lab loads this one file. To use libraries, bundle them into it.

/** Text is appended as text, so nothing that a route returns becomes markup. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export default function (timon) {
  timon.addWidget({
    id: 'note',
    title: 'Pinned note',
    async render(element) {
      const shown = make('p', { role: 'status' });
      const input = make('input', { ariaLabel: 'New note', placeholder: 'A note for the team' });
      const form = make('form', { className: 'timon-inline-form' }, input);
      const link = make('button', { className: 'timon-link' }, 'Who is on the team?');
      const show = note => (shown.textContent = note ? `${note.text} (${note.by})` : 'Nothing is pinned.');

      form.append(make('button', { className: 'timon-button' }, 'Pin'));
      form.onsubmit = event => {
        event.preventDefault();
        timon.call('pin', { text: input.value }).then(show, error => (shown.textContent = error.message));
        form.reset();
      };
      link.onclick = () => timon.openPage('team');
      show(await timon.read('note'));
      element.append(shown, form, make('p', {}, link));
    }
  });

  timon.addPage({
    id: 'team',
    title: 'Team',
    async render(element) {
      const lines = (await timon.read('agents')).map(({ name, role, backend }) =>
        make('li', {}, make('strong', {}, name), ` runs on ${backend}`, role ? `, as ${role}` : '')
      );
      element.append(make('ul', {}, ...lines));
    }
  });
}
