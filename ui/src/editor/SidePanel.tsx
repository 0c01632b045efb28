import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../components/Button";

interface SidePanelProps {
  title: string;
  actions?: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

export function SidePanel({ title, actions, onClose, children }: SidePanelProps) {
  return (
    <aside className="panel nokey" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {actions}
        <Button icon={X} label={`Close ${title}`} onClick={onClose} />
      </header>
      {children}
    </aside>
  );
}
