"""SandboxFusion's protocol for running code, which verl and other trainers speak."""
