import { useState } from 'react';

import { TextField } from '../common/Field';
import { useLacking } from '../common/rights';
import { SavingForm } from '../common/SavingForm';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { PRIVILEGED } from './wording';

const EXAMPLE = `{
  "mcpServers": {
    "files": {
      "command": "npx",
      "args": ["-y", "@modelcontextprotocol/server-filesystem", "\${WORKING_FOLDER}"]
    }
  }
}`;

export function PasteSnippet({ onTarget }: Pick<PageProps, 'onTarget'>) {
  const { client } = useServices();
  const [text, setText] = useState('');
  const [name, setName] = useState('');
  const save = async () => {
    const added = await client.call('server.import', { text, name: name.trim() || null, check: false });
    return { server: added[0]?.name };
  };
  return (
    <SavingForm
      title="Paste JSON"
      action="Add"
      changed={!!text.trim()}
      lacking={useLacking(PRIVILEGED)}
      save={save}
      back={{}}
      onTarget={onTarget}
    >
      <TextField
        label="Snippet"
        code
        autoFocus
        rows={12}
        placeholder={EXAMPLE}
        hint="From a server’s README, or another client’s settings. Its variables and headers go to the vault. Adding it runs its command, with your rights."
        value={text}
        onChange={setText}
      />
      <TextField
        label="Name"
        code
        hint="Only if the snippet has none, or you want another."
        value={name}
        onChange={setName}
      />
    </SavingForm>
  );
}
