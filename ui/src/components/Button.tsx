import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

export interface ButtonProps extends ComponentProps<"button"> {
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
  look?: "primary" | "danger" | "quiet";
}

export function Button({ icon: Icon, label, look, children, className = "", ...rest }: ButtonProps) {
  const classes = `button ${children ? "" : "icon-only"} ${look ?? (children ? "" : "quiet")} ${className}`;
  return (
    <button type="button" className={classes} aria-label={label} title={label} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}
