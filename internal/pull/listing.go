package pull

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/internal/config"
)

var (
	// temporary are the endings that programs give a file while they write it.
	temporary  = []string{".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".writing", ".uploading", ".swp"}
	encrypted  = []string{".pgp", ".gpg", ".asc"}
	signatures = []string{".sig", ".asc"}
)

func passedOver(spec *config.PulledFiles, file places.File) bool {
	name := path.Base(file.Name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "~") || unwrap.HasExtension(name, temporary...) ||
		file.Folder && (!spec.Subfolders || file.Name == spec.Archive) ||
		slices.ContainsFunc(spec.Ignore, func(pattern string) bool {
			fits, _ := path.Match(pattern, name) // It has been checked.
			return fits
		})
}

// list returns the files of a folder that may be part of a delivery.
func list(ctx context.Context, place places.Place, spec *config.PulledFiles, folder string) (files []places.File, _ error) {
	entries, err := place.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b places.File) int { return strings.Compare(a.Name, b.Name) })
	for _, entry := range entries {
		switch {
		case passedOver(spec, entry):
		case entry.Folder:
			within, err := list(ctx, place, spec, entry.Name)
			if err != nil {
				return nil, err
			}
			files = append(files, within...)
		default:
			files = append(files, entry)
		}
	}
	return files, nil
}

// A listing finds files by name, whatever the case of their extensions: mainframes write those in capitals.
type listing map[string]places.File

func fold(name string) string {
	folder, base := path.Split(name)
	stem, extensions, _ := strings.Cut(base, ".")
	return folder + stem + "." + strings.ToLower(extensions)
}

// find returns the first file that has a name with one of some endings added, or else one with no name.
func (l listing) find(name string, endings ...string) places.File {
	for _, ending := range endings {
		if file, found := l[fold(name+ending)]; found {
			return file
		}
	}
	return places.File{}
}

// clearName returns the name that a file has once it is decrypted.
func clearName(spec *config.PulledFiles, name string) string {
	if spec.OpenPGP != nil && unwrap.HasExtension(name, encrypted...) {
		return stem(name)
	}
	return name
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// isSignature tells a detached signature from an armoured file, which also ends in .asc, by what lies beside it.
func (l listing) isSignature(spec *config.PulledFiles, name string) bool {
	if spec.OpenPGP == nil || !spec.OpenPGP.Detached || !unwrap.HasExtension(name, signatures...) {
		return false
	}
	return spec.OpenPGP.Key == nil || !unwrap.HasExtension(name, ".asc") || unwrap.HasExtension(stem(name), encrypted...) ||
		l.find(stem(name), "", ".pgp", ".gpg").Name != ""
}

// signatureOf returns a file's detached signature: that of the file as it lies, or else that of its content.
func (l listing) signatureOf(spec *config.PulledFiles, name string) places.File {
	for _, signed := range []string{name, clearName(spec, name)} {
		if signature := l.find(signed, signatures...); signature.Name != "" && signature.Name != name {
			return signature
		}
	}
	return places.File{}
}

func same(a, b places.File) bool {
	return a.Name == b.Name && a.Size == b.Size && a.Modified.Equal(b.Modified) && a.Version == b.Version
}
