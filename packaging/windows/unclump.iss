; Inno Setup's script for the Windows installer. `python packaging/build.py` runs it, and gives it the version.

[Setup]
AppId=Unclump
AppName=Unclump
AppVersion={#Version}
DefaultDirName={autopf}\Unclump
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
UninstallDisplayIcon={app}\unclump-window.exe
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An earlier version's libraries must not stay beside the new ones.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "..\..\dist\unclump\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Unclump"; Filename: "{app}\unclump-window.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.unclump-project"; ValueType: string; ValueData: "Unclump.Project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Unclump.Project"; ValueType: string; ValueData: "Unclump project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Unclump.Project\DefaultIcon"; ValueType: string; ValueData: "{app}\unclump-window.exe,0"
Root: HKA; Subkey: "Software\Classes\Unclump.Project\shell\open\command"; ValueType: string; ValueData: """{app}\unclump-window.exe"" ""%1"""

[Run]
Filename: "{app}\unclump-window.exe"; Description: "Open Unclump"; Flags: nowait postinstall skipifsilent

[UninstallDelete]
; Compiled kernels. Preferences and unnamed projects, beside them, stay.
Type: filesandordirs; Name: "{localappdata}\unclump\Cache"
