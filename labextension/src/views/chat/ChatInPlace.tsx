import { useEffect, useState } from 'react';

import { useServices } from '../services';
import { Chat } from './Chat';
import { ChatSession, type ChatTarget } from './session';

/** A chat that takes a widget's place, on a page that has no tabs to open it in. */
export function ChatInPlace({ target, onBack }: { target: ChatTarget; onBack: () => void }) {
  const services = useServices();
  const [chat, setChat] = useState<ChatSession | null>(null);

  useEffect(() => {
    const session = new ChatSession(services, target);
    session.focus();
    setChat(session);
    return () => session.dispose();
  }, [services, target]);

  return chat && <Chat session={chat} onBack={() => void chat.mayLeave().then(may => may && onBack())} />;
}
